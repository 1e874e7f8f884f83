// The files that a command writes. What ranks other than 0 write is lost.
#pragma once

#include "compiler/driver/commands.hpp"

namespace bmc::driver {

// Before any work: every output can be written, and is neither an input nor another output under any name.
void check_files(const Options& options);

// Whether a result goes to "-", so that the report must leave standard output to it.
bool result_takes_standard_output(const Options& options);

// For a result that is written as it is made. Null if the option names no file.
std::unique_ptr<AtomicFile> open_output(const std::string& file, const Options& options);

// For finished results; see save_results. Those with no path are skipped.
void save_outputs(std::vector<FileContents> results, const Options& options);

}  // namespace bmc::driver
