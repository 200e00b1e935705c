#define WIDENS_BYTES 0
#include "avx512.h"
