// The version of phasor. CMake reads it from here.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): these are for #if
/// The major version number.
#define PHASOR_VERSION_MAJOR 0
/// The minor version number.
#define PHASOR_VERSION_MINOR 1
/// The patch version number.
#define PHASOR_VERSION_PATCH 0

/// The whole version as one number for `#if`: 10203 for version 1.2.3.
#define PHASOR_VERSION (PHASOR_VERSION_MAJOR * 10000 + PHASOR_VERSION_MINOR * 100 + PHASOR_VERSION_PATCH)
// NOLINTEND(modernize-macro-to-enum)
