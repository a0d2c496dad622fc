#include "analysis/statistics.h"

#include <math.h>

static double log_choose(double n, double k)
{
    int sign;

    return lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign);
}

/* The chance of `a` or more, where that is not below what is expected. */
static double upper_tail(double a, double of_a, double b, double of_b)
{
    double term = exp(log_choose(of_a, a) + log_choose(of_b, b) - log_choose(of_a + of_b, a + b));
    double tail = 0;

    while (term > tail * 1e-6) {
        tail += term;
        term *= (of_a - a) * b / ((a + 1) * (of_b - b + 1));
        a++;
        b--;
    }
    return tail;
}

double statistics_binomial(double a, double of_a, double b, double of_b)
{
    return fmin(1, 2 * (a * of_b >= b * of_a ? upper_tail(a, of_a, b, of_b)
                                             : upper_tail(b, of_b, a, of_a)));
}

/* Whole degrees of freedom have a finite series. Rounding them down errs towards chance. */
double statistics_t(double t, double freedom)
{
    enum { NEARLY_NORMAL = 1000 };

    if (freedom > NEARLY_NORMAL)
        return erfc(fabs(t) / M_SQRT2);

    int degrees = MAX((int)(freedom + 1e-9), 1);
    bool is_odd = degrees % 2;
    double angle = atan(fabs(t) / sqrt(degrees)), cosine = cos(angle);
    double term = is_odd ? cosine : 1, sum = 0;
    for (int power = is_odd; power < degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return fmax(0, 1 - (is_odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum));
}

double statistics_critical_t(double p, double freedom)
{
    enum { HALVINGS = 50 };
    double low = 0, high = 1e9;

    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;

        *(statistics_t(middle, freedom) > p ? &low : &high) = middle;
    }
    return high;
}

static int compare(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;

    return (a > b) - (a < b);
}

double statistics_threshold(double *p, size_t count, double rate)
{
    size_t found = count;

    if (count == 0)
        return rate;
    qsort(p, count, sizeof *p, compare);
    while (found > 1 && p[found - 1] > rate * (double)found / (double)count)
        found--;
    return rate * (double)found / (double)count;
}
