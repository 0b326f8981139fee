// A small physics backend: the interface's functions, in front of simulation.c.

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "mortise.h"
#include "simulation.h"

// The kind of a body that falls, and of a change to a pose.
enum { DYNAMIC = 0, POSE = 0 };

// The rows of the interface's buffers.
typedef struct {
    uint32_t number, kind, flags, layer, part_count;
    float position[3], rotation[4], velocity[3], angular_velocity[3];
    float damping, angular_damping, gravity_scale;
} new_body_t;

typedef struct {
    uint64_t shape;
    float position[3], rotation[4];
    float friction, restitution, mass;
} part_t;

typedef struct {
    uint32_t body, kind;
    float first[3], second[4];
} change_t;

static struct {
    bool has_begun;
    float gravity[3];
    // By number.
    body_t *bodies;
    size_t body_count;
    // Each shape's half size. Its handle is its index plus 1.
    float (*shapes)[3];
    size_t shape_count;
} state;

static bool check_running(mortise_error_t *error) {
    return state.has_begun || mortise_fail(error, MORTISE_ERROR_KIND_UNAVAILABLE, "", "no simulation has begun");
}

static bool check_body(uint32_t body, mortise_error_t *error) {
    MORTISE_TRY(check_running(error));
    if (body < state.body_count && state.bodies[body].exists) return true;
    return mortise_fail(error, MORTISE_ERROR_KIND_NOT_FOUND, "", "there is no body %u", body);
}

// Makes an array of `*count` items hold at least `wanted`. New ones are zero.
static void *grow(void *items, size_t *count, size_t wanted, size_t size) {
    if (wanted <= *count) return items;
    char *grown = wanted < SIZE_MAX / size ? realloc(items, wanted * size) : NULL;
    if (!grown) abort();
    memset(grown + *count * size, 0, (wanted - *count) * size);
    *count = wanted;
    return grown;
}

static bool add_shape(const float half_size[3], uint64_t *shape, mortise_error_t *error) {
    MORTISE_TRY(check_running(error));
    state.shapes = grow(state.shapes, &state.shape_count, state.shape_count + 1, sizeof *state.shapes);
    memcpy(state.shapes[state.shape_count - 1], half_size, sizeof *state.shapes);
    *shape = state.shape_count;
    return true;
}

bool exports_physics_backend_begin(math_vec3_t *gravity, api_list_u32_t *layers, mortise_error_t *error) {
    (void)layers;
    MORTISE_TRY(exports_physics_backend_end(error));
    memcpy(state.gravity, gravity, sizeof state.gravity);
    state.has_begun = true;
    return true;
}

bool exports_physics_backend_end(mortise_error_t *error) {
    (void)error;
    free(state.bodies);
    free(state.shapes);
    memset(&state, 0, sizeof state);
    return true;
}

bool exports_physics_backend_create_box(math_vec3_t *size, uint64_t *shape, mortise_error_t *error) {
    return add_shape((float[]){size->x / 2, size->y / 2, size->z / 2}, shape, error);
}

bool exports_physics_backend_create_sphere(float radius, uint64_t *shape, mortise_error_t *error) {
    return add_shape((float[]){radius, radius, radius}, shape, error);
}

bool exports_physics_backend_create_capsule(float radius, float length, uint64_t *shape, mortise_error_t *error) {
    return add_shape((float[]){radius, length / 2 + radius, radius}, shape, error);
}

bool exports_physics_backend_create_cylinder(float radius, float height, uint64_t *shape, mortise_error_t *error) {
    return add_shape((float[]){radius, height / 2, radius}, shape, error);
}

bool exports_physics_backend_create_convex_hull(mortise_borrow_buffer_t points, uint64_t *shape,
                                                mortise_error_t *error) {
    size_t count = 0;
    const float *numbers = mortise_read(points, sizeof *numbers, &count);
    float half_size[3] = {0};
    for (size_t at = 0; at < count; at++) half_size[at % 3] = fmaxf(half_size[at % 3], fabsf(numbers[at]));
    return add_shape(half_size, shape, error);
}

bool exports_physics_backend_create_mesh(mortise_borrow_buffer_t points, mortise_borrow_buffer_t triangles,
                                         uint64_t *shape, mortise_error_t *error) {
    (void)points, (void)triangles, (void)shape;
    return mortise_fail(error, MORTISE_ERROR_KIND_UNSUPPORTED, "", "this backend has no meshes");
}

bool exports_physics_backend_create_heightfield(uint32_t columns, uint32_t rows, math_vec3_t *scale,
                                                mortise_borrow_buffer_t heights, uint64_t *shape,
                                                mortise_error_t *error) {
    (void)columns, (void)rows, (void)scale, (void)heights, (void)shape;
    return mortise_fail(error, MORTISE_ERROR_KIND_UNSUPPORTED, "", "this backend has no terrain");
}

// Shapes are three floats, and are all freed at the end.
bool exports_physics_backend_destroy_shape(uint64_t shape, mortise_error_t *error) {
    (void)shape;
    return check_running(error);
}

// Grows a body's box to hold a part.
static bool attach(body_t *body, const part_t *part, mortise_error_t *error) {
    if (part->shape == 0 || part->shape > state.shape_count) {
        return mortise_fail(error, MORTISE_ERROR_KIND_NOT_FOUND, "", "there is no shape %llu", part->shape);
    }
    for (int axis = 0; axis < 3; axis++) {
        float reach = fabsf(part->position[axis]) + state.shapes[part->shape - 1][axis];
        body->half_size[axis] = fmaxf(body->half_size[axis], reach);
    }
    return true;
}

bool exports_physics_backend_add_bodies(mortise_borrow_buffer_t bodies, mortise_borrow_buffer_t parts,
                                        exports_physics_backend_list_refusal_t *refusals, mortise_error_t *error) {
    MORTISE_TRY(check_running(error));
    size_t count = 0, part_count = 0, next = 0;
    const new_body_t *rows = mortise_read(bodies, sizeof *rows, &count);
    const part_t *all_parts = mortise_read(parts, sizeof *all_parts, &part_count);
    for (const new_body_t *row = rows; row < rows + count; row++) {
        state.bodies = grow(state.bodies, &state.body_count, row->number + 1, sizeof *state.bodies);
        body_t *body = &state.bodies[row->number];
        *body = (body_t){
            .exists = true,
            .is_dynamic = row->kind == DYNAMIC,
            .motion.body = row->number,
            .damping = row->damping,
            .gravity_scale = row->gravity_scale,
        };
        memcpy(body->motion.position, row->position, sizeof row->position);
        memcpy(body->motion.rotation, row->rotation, sizeof row->rotation);
        memcpy(body->motion.velocity, row->velocity, sizeof row->velocity);
        for (size_t end = next + row->part_count; next < end && next < part_count; next++) {
            MORTISE_TRY(attach(body, &all_parts[next], error));
        }
    }
    *refusals = (exports_physics_backend_list_refusal_t){0};
    return true;
}

bool exports_physics_backend_remove_body(uint32_t body, mortise_error_t *error) {
    MORTISE_TRY(check_body(body, error));
    state.bodies[body].exists = false;
    return true;
}

bool exports_physics_backend_step(float seconds, mortise_borrow_buffer_t changes, mortise_borrow_buffer_t motions,
                                  double *seconds_taken, mortise_error_t *error) {
    MORTISE_TRY(check_running(error));
    size_t count = 0;
    const change_t *given = mortise_read(changes, sizeof *given, &count);
    for (const change_t *change = given; change < given + count; change++) {
        MORTISE_TRY(check_body(change->body, error));
        motion_t *motion = &state.bodies[change->body].motion;
        // Kinds other than a pose and a velocity come only to a backend that declares `forces`.
        memcpy(change->kind == POSE ? motion->position : motion->velocity, change->first, sizeof change->first);
        if (change->kind == POSE) memcpy(motion->rotation, change->second, sizeof change->second);
    }
    simulate(state.bodies, state.body_count, state.gravity, seconds);

    motion_t *moved = mortise_alloc(state.body_count, sizeof *moved);
    count = 0;
    for (const body_t *body = state.bodies; body < state.bodies + state.body_count; body++) {
        if (body->exists && body->is_dynamic) moved[count++] = body->motion;
    }
    mortise_append(motions, moved, count * sizeof *moved);
    *seconds_taken = 0;
    return true;
}
