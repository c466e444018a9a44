# Runs COMMAND, which must fail, and whose first error must match EXPECTED.
execute_process(COMMAND ${COMMAND} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
string(REGEX MATCH "error[: ][^\n]*" first_error "${output}")
if(status EQUAL 0 OR NOT first_error MATCHES "${EXPECTED}")
  message(FATAL_ERROR "The first error should match \"${EXPECTED}\", but the compiler said:\n${output}")
endif()
