#pragma once

// A Graph and a Config are valid once they exist. So the compiler can refuse them only for a limit
// or for a forced tiling, and whatever else goes wrong in it is its own fault.

#include <new>

#include "vtakit/base/errors.hpp"

namespace vtakit::compiler {

class ForcedTilingError : public InputError {
 public:
  using InputError::InputError;
};

/// Runs `passes`, and turns any other failure of theirs into an InternalError.
template <class Passes>
auto taking_the_blame(Passes&& passes) {
  try {
    return passes();
  } catch (const UnsupportedError&) {
    throw;
  } catch (const ForcedTilingError&) {
    throw;
  } catch (const InternalError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw InternalError(error.what());
  }
}

}  // namespace vtakit::compiler
