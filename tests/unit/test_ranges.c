/* Maps of address ranges, against a table with one entry for each address. */
#include "support.h"

#include "base/ranges.h"

enum { SPACE = 200, MAPS = 4 };

struct plain_map {
    struct range at[SPACE]; /* `end` is 0 where nothing is */
};

static void assert_same(const struct ranges *map, const struct plain_map *plain)
{
    for (uint64_t address = 0; address < SPACE; address++) {
        const struct range *found = ranges_find(map, address), *wanted = &plain->at[address];

        assert_int_equal(found != NULL, wanted->end != 0);
        if (!found)
            continue;
        assert_int_equal(found->id, wanted->id);
        assert_int_equal(found->offset - found->start, wanted->offset - wanted->start);
    }
}

static void covering_and_copying_agree_with_a_table(void **state)
{
    struct range_pool pool = {0};
    struct ranges maps[MAPS] = {0};
    struct plain_map *plain = NEW_ARRAY(struct plain_map, MAPS);
    uint64_t seed = 1;

    (void)state;
    for (uint32_t step = 0; step < 3000; step++) {
        uint32_t i = random_below(&seed, MAPS), other = random_below(&seed, 8 * MAPS);
        uint32_t start = random_below(&seed, SPACE - 20);
        struct range range = range_of(start, random_below(&seed, 20), step, step);
        bool overlaps = false;

        for (uint64_t address = range.start; address < range.end; address++) {
            overlaps |= plain[i].at[address].end != 0;
            plain[i].at[address] = range;
        }
        assert_int_equal(ranges_cover(&pool, &maps[i], range), overlaps);
        if (other < MAPS) {
            maps[other] = ranges_copy(&pool, &maps[i]);
            plain[other] = plain[i];
        }
        for (i = 0; i < MAPS; i++)
            assert_same(&maps[i], &plain[i]);
    }
    free(plain);
    range_pool_free(&pool);
}

static void evicting_removes_whole_ranges(void **state)
{
    struct range_pool pool = {0};
    struct ranges map = {0};

    (void)state;
    for (uint32_t i = 0; i < 4; i++)
        ranges_cover(&pool, &map, range_of(10 * i, 10, 0, i));
    struct ranges before = ranges_copy(&pool, &map);
    assert_true(ranges_evict(&pool, &map, range_of(19, 2, 0, 0)));
    assert_false(ranges_evict(&pool, &map, range_of(10, 20, 0, 0)));
    for (uint64_t address = 0; address < 40; address++) {
        assert_int_equal(ranges_find(&map, address) != NULL, address < 10 || address >= 30);
        assert_non_null(ranges_find(&before, address));
    }
    range_pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(covering_and_copying_agree_with_a_table),
        cmocka_unit_test(evicting_removes_whole_ranges),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
