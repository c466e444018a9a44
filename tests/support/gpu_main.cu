#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "executor.hpp"

int main(int argc, char** argv) { return executor_is_available() ? doctest::Context{argc, argv}.run() : no_gpu; }
