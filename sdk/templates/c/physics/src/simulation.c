#include "simulation.h"

#include <math.h>

// Boxes that overlap by less than this many metres only touch.
static const float SLACK = 1e-4F;

static float gap(const body_t *body, const body_t *other, int axis) {
    float apart = fabsf(other->motion.position[axis] - body->motion.position[axis]);
    return apart - other->half_size[axis] - body->half_size[axis];
}

// Moves a body along one axis, as far as the first obstacle.
static void slide(body_t *body, int axis, float seconds, const body_t *bodies, size_t count) {
    float way = copysignf(1, body->motion.velocity[axis]);
    float distance = fabsf(body->motion.velocity[axis]) * seconds;
    for (const body_t *other = bodies; other < bodies + count; other++) {
        if (!other->exists || other->is_dynamic) continue;
        bool is_ahead = (other->motion.position[axis] - body->motion.position[axis]) * way > 0 &&
                        gap(body, other, (axis + 1) % 3) < -SLACK && gap(body, other, (axis + 2) % 3) < -SLACK;
        if (is_ahead && gap(body, other, axis) < distance) {
            distance = fmaxf(gap(body, other, axis), 0);
            body->motion.velocity[axis] = 0;
        }
    }
    body->motion.position[axis] += way * distance;
}

void simulate(body_t *bodies, size_t count, const float gravity[3], float seconds) {
    for (body_t *body = bodies; body < bodies + count; body++) {
        if (!body->exists || !body->is_dynamic) continue;
        for (int axis = 0; axis < 3; axis++) {
            body->motion.velocity[axis] += gravity[axis] * body->gravity_scale * seconds;
            body->motion.velocity[axis] /= 1 + body->damping * seconds;
            slide(body, axis, seconds, bodies, count);
        }
    }
}
