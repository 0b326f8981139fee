// The simulation, which knows nothing of Mortise. A physics library could take its place.

#ifndef SIMULATION_H
#define SIMULATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// As the `motions` of `step` hold it.
typedef struct {
    uint32_t body;
    float position[3];
    float rotation[4];
    float velocity[3];
    float angular_velocity[3];
} motion_t;

// An upright box.
typedef struct {
    bool exists;
    bool is_dynamic;
    motion_t motion;
    float half_size[3];
    float damping;
    float gravity_scale;
} body_t;

// Lets the dynamic bodies fall, each as far as the first body that is not dynamic.
void simulate(body_t *bodies, size_t count, const float gravity[3], float seconds);

#endif
