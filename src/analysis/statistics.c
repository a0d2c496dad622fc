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
    enum { NEARLY_NORMAL = 10000 }; /* a variance; the exact tail takes longer the wider it is */
    double all = of_a + of_b, excess = a - (a + b) * of_a / all;
    double variance = (a + b) * (all - a - b) * of_a * of_b / (all * all * (all - 1));

    if (variance > NEARLY_NORMAL)
        return erfc(fmax(fabs(excess) - 0.5, 0) / sqrt(2 * variance));
    return fmin(1, 2 * (excess >= 0 ? upper_tail(a, of_a, b, of_b) : upper_tail(b, of_b, a, of_a)));
}

double statistics_critical_count(double p, double sum, double of_a, double of_b)
{
    double low = floor(sum * of_a / (of_a + of_b)), high = fmin(sum, of_a);

    while (low < high) {
        double middle = ceil((low + high) / 2);

        if (statistics_binomial(middle, of_a, sum - middle, of_b) > p)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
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

/* The greatest rank whose bar that many values pass. Counting them by bar spares a sort. */
double statistics_threshold(const double *p, size_t count, double rate)
{
    size_t *first_passed = NEW_ARRAY(size_t, count + 1), found = 1;

    for (size_t i = 0; i < count; i++)
        if (p[i] <= rate)
            first_passed[(size_t)ceil(p[i] / rate * (double)count)]++;
    for (size_t rank = 1, passed = first_passed[0]; rank <= count; rank++) {
        passed += first_passed[rank];
        found = passed >= rank ? rank : found;
    }
    free(first_passed);
    return rate * (double)found / (double)MAX(count, 1);
}
