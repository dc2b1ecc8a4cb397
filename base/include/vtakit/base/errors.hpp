#pragma once

// Every exception of vtakit's is an Error, whose class says who has to act.
//
//   Error
//   ├─ InputError            the user: a file, option or argument cannot be used
//   │  └─ UnsupportedError   the user, though the input is valid: vtakit has no way to run it
//   ├─ Fault                 the author of a VTA program (vtakit/isa/fault.hpp)
//   ├─ DeviceError           the owner of a board or of RTL, which failed on a good program
//   └─ InternalError         vtakit's authors

#include <stdexcept>
#include <string>

namespace vtakit {

/// The message is written for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// Puts `subject` (a file, a layer) in front of the message.
  void add_context(const std::string& subject) {
    std::runtime_error::operator=(std::runtime_error(subject + ": " + what()));
  }
};

class InputError : public Error {
 public:
  using Error::Error;
};

/// An operator, attribute or type that vtakit lacks, a feature that the core lacks, or a size
/// beyond a stated limit.
class UnsupportedError : public InputError {
 public:
  using InputError::InputError;
};

class DeviceError : public Error {
 public:
  using Error::Error;
};

class InternalError : public Error {
 public:
  explicit InternalError(const std::string& problem)
      : Error("internal error: " + problem +
              ". This is a bug in vtakit, not in your input; please report it, with the command "
              "and the files that led to it") {}
};

/// Runs `action`, and names `subject` in any complaint about input or about vtakit itself.
template <class Action>
auto with_context(const std::string& subject, Action&& action) {
  try {
    return action();
  } catch (InputError& error) {
    error.add_context(subject);
    throw;
  } catch (InternalError& error) {
    error.add_context(subject);
    throw;
  }
}

}  // namespace vtakit
