/*
 * The tests of chance, against values from elsewhere: exact sums of fractions for the binomials,
 * and Simpson's rule on the density for Student's t.
 */
#include "support.h"

#include <math.h>

#include "analysis/statistics.h"

#define assert_near(value, want, tolerance) assert_true(fabs((value) / (want)-1) < (tolerance))

static void two_binomials_are_compared_exactly(void **state)
{
    static const double cases[][5] = {
        {8, 10, 2, 10, 0.0230141376},
        {0, 1000, 10, 1000, 0.00190946517},
        {1036, 9723, 554, 9860, 1.94996701e-38},
        {2, 66, 1, 10000, 0.000252983803},
        {30, 100, 30, 100, 1},
        {0, 5, 0, 7, 1},
        {5, 5, 7, 7, 1},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const double *c = cases[i];

        assert_near(statistics_binomial(c[0], c[1], c[2], c[3]), c[4], 1e-5);
        assert_near(statistics_binomial(c[2], c[3], c[0], c[1]), c[4], 1e-5);
    }
}

static void large_counts_are_nearly_normal(void **state)
{
    (void)state;
    assert_near(statistics_binomial(50500, 100000, 49800, 100000), 0.00177172314, 1e-3);
    assert_true(statistics_binomial(1e9, 2e9, 1e9, 2e9) == 1);
}

static void the_critical_count_is_the_last_that_chance_explains(void **state)
{
    (void)state;
    assert_true(statistics_critical_count(0.05, 30, 1000, 1000) == 20); /* 0.096, then 0.041 */
    assert_true(statistics_critical_count(0.01, 20, 66, 10000) == 2);   /* 0.015, then 0.0006 */
    assert_true(statistics_critical_count(0.05, 3, 1000, 1000) == 3);
}

static void t_has_students_distribution(void **state)
{
    static const double cases[][3] = {
        {1, 1, 0.5},
        {3, 2, 0.0954659663},
        {2.5, 3, 0.0877066470},
        {4, 10, 0.0025183326},
        {6, 11, 8.9261292e-05},
        {2, 200, 0.0468531862},
        {1.95996398, INFINITY, 0.05},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const double *c = cases[i];

        assert_near(statistics_t(c[0], c[1]), c[2], 1e-6);
        assert_near(statistics_t(-c[0], c[1] + 0.9), c[2], 1e-6);
        assert_near(statistics_critical_t(c[2], c[1]), c[0], 1e-5);
    }
    assert_true(statistics_t(0, 5) == 1);
}

static void the_threshold_is_the_last_bar_that_is_passed(void **state)
{
    /* The bars are 0.01, 0.02 and so on. The second is missed, which does not stop the third. */
    static const double some[] = {0.9, 0.029, 0, 0.041, 0.025}, none[] = {0.5, 0.03};
    static const double all[] = {0.05, 0.05};

    (void)state;
    assert_near(statistics_threshold(some, 5, 0.05), 0.03, 1e-6);
    assert_near(statistics_threshold(none, 2, 0.05), 0.025, 1e-6);
    assert_near(statistics_threshold(all, 2, 0.05), 0.05, 1e-6);
    assert_near(statistics_threshold(NULL, 0, 0.05), 0.05, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_binomials_are_compared_exactly),
        cmocka_unit_test(large_counts_are_nearly_normal),
        cmocka_unit_test(the_critical_count_is_the_last_that_chance_explains),
        cmocka_unit_test(t_has_students_distribution),
        cmocka_unit_test(the_threshold_is_the_last_bar_that_is_passed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
