/* The tests that tell a difference from chance. Each gives a two-sided p-value. */
#pragma once

#include "base/mem.h"

/* Two binomials: `a` of `of_a` against `b` of `of_b`, given their sum (Fisher's test). */
double statistics_binomial(double a, double of_a, double b, double of_b);
/* The greatest `a`, where `a` and `b` have this sum, whose p-value is above this one. */
double statistics_critical_count(double p, double sum, double of_a, double of_b);
/* Student's t. INFINITY degrees of freedom give the normal distribution. */
double statistics_t(double t, double freedom);
/* The t that has this p-value. */
double statistics_critical_t(double p, double freedom);
/*
 * Benjamini-Hochberg: the p-value up to which tests are discoveries, so that `rate` of them are
 * false. Without any, it is the bar of the first.
 */
double statistics_threshold(const double *p, size_t count, double rate);
