#pragma once

#include "grammar/diagnostic.hpp"
#include "runtime/support/error.hpp"

namespace bmc::sema {

// A mistake in the source as the user sees it: place, cause, line, caret and notes.
inline InputError located_error(const syntax::Source& source, const syntax::SourceError& error) {
  return {place(source, error.span), error.what(), illustrate(source, error)};
}

}  // namespace bmc::sema
