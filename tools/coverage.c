/*
 * Only in the build that measures coverage, through the linker's --wrap. The program obeys a signal
 * by raising it again, as when a test closes its terminal, and gcov's counts would die with it.
 */
#include <signal.h>

void save_counts(void) __asm__("__gcov_dump");
int real_raise(int number) __asm__("__real_raise");
int saving_raise(int number) __asm__("__wrap_raise");

int saving_raise(int number)
{
    if (number != SIGSEGV && number != SIGBUS && number != SIGABRT) /* malloc may be locked */
        save_counts();
    return real_raise(number);
}
