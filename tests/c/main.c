#include <stdio.h>
#include <string.h>

#include "support.h"

static int checks;
static int failures;

bool check(bool holds, const char* condition, const char* file, int line) {
  ++checks;
  if (holds) return true;
  ++failures;
  printf("%s:%d: %s\n", file, line, condition);
  return false;
}

bool check_status(fastrope_status status, fastrope_code code, const char* words, const char* file,
                  int line) {
  const bool holds = status.code == code && strstr(status.message, words) != NULL;
  if (!holds) printf("expected code %d and \"%s\", but got code %d\n", code, words, status.code);
  return check(holds, status.message, file, line);
}

fastrope_status status_of(const fastrope_error* error) {
  return (fastrope_status){error->code, error->message};
}

int main(void) {
  test_plans();
  test_models();
  test_types();
  test_calls();
  test_tables();
  test_scores();
  test_refusals();
  test_docs();
  printf("%d of %d checks failed\n", failures, checks);
  return failures != 0;
}
