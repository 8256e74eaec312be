// The places where nvcc's flags are given, which plan_flags judges and rewrite_flags and rewrite_calls edit.
#pragma once

#include "migrate/flag_words.h"
#include "migrate/migration.h"

namespace cuweld::migrate {

// By configuration, "" for all: the old variable's name.
std::map<std::string, std::string> flag_variables(const Migration& migration);
// A call's OPTIONS, by configuration.
std::map<std::string, Flags> options_of(const CompileCall& call);

// The flags that stay compile options, ready to be written. Raises what the toolkit no longer takes.
Flags remaining_flags(Migration& migration, Statement& statement, const Flags& given);
// The C++ standard that a flag asks for, as CMake numbers it; raised if the sources' Thrust needs that.
std::string standard_for(Migration& migration, const Statement& statement, std::string_view flag_value);
// Raises -std where it stays a flag.
void raise_standard_flags(Migration& migration, const Origins& origins);

}  // namespace cuweld::migrate
