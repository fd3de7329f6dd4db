#include <yoke/yoke.h>
