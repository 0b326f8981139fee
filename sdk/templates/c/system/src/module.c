// A system. At every tick it gets the columns that module.toml lists, for many entities at once.

#include "mortise.h"

// A row of the `{{slug}}` column.
typedef struct {
    float velocity[3];
} motion_t;

bool exports_system_run(api_string_t *name, exports_system_time_t *time, exports_system_list_borrow_source_t *reads,
                        exports_system_list_borrow_target_t *writes, mortise_error_t *error) {
    (void)name;
    (void)error;
    size_t count = 0;
    const motion_t *motions = mortise_read(reads->ptr[0], sizeof *motions, &count);
    mortise_transform_t *transforms = mortise_read(writes->ptr[0], sizeof *transforms, &count);
    for (size_t row = 0; row < count; row++) {
        for (int axis = 0; axis < 3; axis++) {
            transforms[row].position[axis] += motions[row].velocity[axis] * time->delta;
        }
    }
    mortise_write(writes->ptr[0], transforms, count * sizeof *transforms);
    return true;
}
