// A small physics backend: the interface's functions, in front of simulation.c.

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "mortise.h"
#include "simulation.h"

typedef exports_physics_backend_body_velocity_t velocity_t;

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

bool exports_physics_backend_begin(math_vec3_t *gravity, mortise_error_t *error) {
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

bool exports_physics_backend_add_body(uint32_t body, exports_physics_backend_body_kind_t kind, math_vec3_t *position,
                                      math_quat_t *rotation, mortise_error_t *error) {
    MORTISE_TRY(check_running(error));
    state.bodies = grow(state.bodies, &state.body_count, body + 1, sizeof *state.bodies);
    state.bodies[body] = (body_t){
        .exists = true,
        .is_dynamic = kind == EXPORTS_PHYSICS_BACKEND_BODY_KIND_DYNAMIC,
        .pose = {body, {position->x, position->y, position->z}, {rotation->x, rotation->y, rotation->z, rotation->w}},
        .gravity_scale = 1,
    };
    return true;
}

bool exports_physics_backend_remove_body(uint32_t body, mortise_error_t *error) {
    MORTISE_TRY(check_body(body, error));
    state.bodies[body].exists = false;
    return true;
}

bool exports_physics_backend_attach(uint32_t body, uint64_t shape, math_vec3_t *offset,
                                    exports_physics_backend_surface_t *surface, float mass, mortise_error_t *error) {
    (void)surface, (void)mass;
    MORTISE_TRY(check_body(body, error));
    if (shape == 0 || shape > state.shape_count) {
        return mortise_fail(error, MORTISE_ERROR_KIND_NOT_FOUND, "", "there is no shape %llu", shape);
    }
    float *half_size = state.bodies[body].half_size;
    const float shift[] = {offset->x, offset->y, offset->z};
    for (int axis = 0; axis < 3; axis++) {
        half_size[axis] = fmaxf(half_size[axis], fabsf(shift[axis]) + state.shapes[shape - 1][axis]);
    }
    return true;
}

bool exports_physics_backend_velocity(uint32_t body, velocity_t *velocity, mortise_error_t *error) {
    MORTISE_TRY(check_body(body, error));
    const float *linear = state.bodies[body].velocity;
    *velocity = (velocity_t){.linear = {linear[0], linear[1], linear[2]}};
    return true;
}

bool exports_physics_backend_set_velocity(uint32_t body, velocity_t *velocity, mortise_error_t *error) {
    MORTISE_TRY(check_body(body, error));
    memcpy(state.bodies[body].velocity, &velocity->linear, sizeof velocity->linear);
    return true;
}

bool exports_physics_backend_set_damping(uint32_t body, float linear, float angular, mortise_error_t *error) {
    (void)angular;
    MORTISE_TRY(check_body(body, error));
    state.bodies[body].damping = linear;
    return true;
}

bool exports_physics_backend_set_gravity_scale(uint32_t body, float scale, mortise_error_t *error) {
    MORTISE_TRY(check_body(body, error));
    state.bodies[body].gravity_scale = scale;
    return true;
}

bool exports_physics_backend_step(float seconds, mortise_borrow_buffer_t moves, mortise_borrow_buffer_t moved,
                                  double *seconds_taken, mortise_error_t *error) {
    MORTISE_TRY(check_running(error));
    size_t count = 0;
    const pose_t *given = mortise_read(moves, sizeof *given, &count);
    for (const pose_t *pose = given; pose < given + count; pose++) {
        MORTISE_TRY(check_body(pose->body, error));
        state.bodies[pose->body].pose = *pose;
    }
    simulate(state.bodies, state.body_count, state.gravity, seconds);

    pose_t *poses = mortise_alloc(state.body_count, sizeof *poses);
    count = 0;
    for (const body_t *body = state.bodies; body < state.bodies + state.body_count; body++) {
        if (body->exists && body->is_dynamic) poses[count++] = body->pose;
    }
    mortise_append(moved, poses, count * sizeof *poses);
    *seconds_taken = 0;
    return true;
}
