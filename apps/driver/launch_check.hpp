#pragma once

#include "vtakit/isa/check.hpp"

namespace vtakit::apps::driver {

/// As `check_any`, but a read of entries that nothing wrote is only a warning: TVM's mock
/// schedules time one module by leaving out the others' work.
Verdict check_launch(const Program& program);

/// Adds to the first finding that a wrong config could cause, that none was given.
void suspect_config(Verdict& verdict);

}  // namespace vtakit::apps::driver
