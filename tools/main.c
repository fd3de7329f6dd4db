/* The yoke command. */
#include <stdio.h>

#include <yoke/yoke.h>

int main(void)
{
    printf("yoke %s\n", yoke_version_string());
    return 0;
}
