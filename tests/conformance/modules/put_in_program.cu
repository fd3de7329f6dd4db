/* Stands for a program that nvcc compiled, with a CUDA runtime of its own. */
#include <yoke/kernel.h>
#include <yoke/module.h>

#include "put_value.kernel"

static int resolve(void **native, const void *symbol)
{
    return cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t *>(native), symbol);
}

extern "C" {
const void *put_symbol = reinterpret_cast<const void *>(put);
yoke_symbol_resolver *put_resolver = resolve;
}
