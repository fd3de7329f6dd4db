/* A loader with one function, which is never reached. */
unsigned zeInit(unsigned flags);

unsigned zeInit(unsigned flags)
{
    return flags;
}
