// Spawns and moves particles, and says how many there are to draw.

@group(1) @binding(1) var<storage, read_write> particles: array<Particle>;
@group(1) @binding(2) var<storage, read_write> arguments: vec4u;

// Four numbers from 0 to 1, by Jarzynski and Olano's PCG4D.
fn random(seed: vec4u) -> vec4f {
    var it = seed * 1664525u + 1013904223u;
    for (var turn = 0; turn < 2; turn++) {
        it.x += it.y * it.w;
        it.y += it.z * it.x;
        it.z += it.x * it.y;
        it.w += it.y * it.z;
        it ^= it >> vec4(16u);
    }
    return vec4f(it >> vec4(8u)) / 16777216.0;
}

fn spawn(place: u32, age: f32) -> Particle {
    let start = random(vec4(place, emitter.seed, 1u, 2u));
    let flight = random(vec4(place, emitter.seed, 3u, 4u));
    let cosine = mix(1.0, emitter.least_cosine, flight.x);
    let around = vec2(cos(TAU * flight.y), sin(TAU * flight.y)) * sqrt(saturate(1.0 - cosine * cosine));
    let speed = emitter.speed * (1.0 - emitter.variation * flight.z);
    let origin = mix(emitter.position, emitter.trail, age / max(emitter.seconds, 1e-6));
    let life = emitter.lifetime * (1.0 - 0.99 * emitter.variation * start.w);
    return Particle(origin + emitter.area * (start.xyz - 0.5), 0.0, emitter.axes * vec3(around.x, cosine, around.y) * speed, life);
}

// Exact for any length of step, so that the frame rate changes nothing.
fn fly(particle: Particle, seconds: f32) -> Particle {
    let slowing = emitter.drag * seconds;
    let kept = exp(-slowing);
    let is_slight = slowing < 0.02;
    let coasted = seconds * select((1.0 - kept) / slowing, 1.0 - slowing / 2.0, is_slight);
    let fallen = select((seconds - coasted) / emitter.drag, seconds * seconds * (0.5 - slowing / 6.0), is_slight);
    let position = particle.position + particle.velocity * coasted + emitter.gravity * fallen;
    return Particle(position, particle.age + seconds, particle.velocity * kept + emitter.gravity * coasted, particle.life);
}

@compute @workgroup_size(256)
fn simulate(@builtin(global_invocation_id) thread: vec3u) {
    let place = thread.x;
    if place == 0u {
        arguments = vec4(6u * emitter.used, 1u, 0u, 0u);
    }
    if place >= emitter.used {
        return;
    }
    let number = (place + emitter.capacity - emitter.first) % emitter.capacity;
    if number < emitter.count {
        let later = f32(max(number + 1u, emitter.burst) - emitter.burst) / f32(max(emitter.count - emitter.burst, 1u));
        let age = emitter.seconds * (1.0 - later);
        particles[place] = fly(spawn(place, age), age);
    } else if particles[place].age < particles[place].life {
        particles[place] = fly(particles[place], emitter.seconds);
    }
}
