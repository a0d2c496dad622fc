#include "base/human.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

static struct human grouped(struct decimal value)
{
    struct human out = {{0}};
    struct buf plain = {0};
    size_t len = 0;

    decimal_print(&plain, value);
    size_t whole = strcspn(plain.at, ".");
    for (size_t i = 0; i < plain.len; i++) {
        if (i > 0 && i < whole && (whole - i) % 3 == 0 && plain.at[i - 1] != '-')
            out.text[len++] = ',';
        out.text[len++] = plain.at[i];
    }
    buf_free(&plain);
    return out;
}

struct human human_count(int64_t count)
{
    return grouped(decimal_whole(count));
}

struct human human_share(int64_t part, int64_t whole)
{
    struct human out = {"-"};

    if (whole == 0)
        return out;
    double percent = 100.0 * (double)part / (double)whole;
    if (part != 0 && fabs(percent) < 0.05)
        snprintf(out.text, sizeof out.text, "%s", percent > 0 ? "<0.1%" : "-0.0%");
    else if (part == whole)
        snprintf(out.text, sizeof out.text, "100%%");
    else /* only the whole is 100% */
        snprintf(out.text, sizeof out.text, "%.1f%%", part < whole ? MIN(percent, 99.9) : percent);
    return out;
}

static struct human in_steps(double value, double step, const char *const *units, size_t count)
{
    struct human out;
    size_t unit = 0;

    for (; unit + 1 < count && fabs(value) >= 999.5; unit++)
        value /= step;
    double size = fabs(value);
    int decimals = size >= 99.95 || (unit == 0 && value == trunc(value)) ? 0
                   : size >= 9.995                                       ? 1
                                                                         : 2;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, value, units[unit]);
    return out;
}

static struct human duration(double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};

    if (nanoseconds == 0)
        return (struct human){"0"};
    return in_steps(nanoseconds, 1000, units, ARRAY_LEN(units));
}

struct human human_duration(int64_t nanoseconds)
{
    return duration((double)nanoseconds);
}

int64_t human_unit_nanoseconds(const char *unit)
{
    static const char *const names[][2] = {
        {"nanoseconds", "ns"}, {"microseconds", "us"}, {"milliseconds", "ms"}, {"seconds", "s"}};

    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        if (strcmp(unit, names[i][0]) == 0 || strcmp(unit, names[i][1]) == 0)
            return decimal_power(3 * (int)i);
    return strcmp(unit, "10ns") == 0 ? 10 : 0;
}

bool human_names_unit(const char *unit)
{
    return human_unit_nanoseconds(unit) || strcmp(unit, "bytes") == 0;
}

struct human human_real(double value, const char *unit)
{
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    int64_t nanoseconds = human_unit_nanoseconds(unit);
    struct human out;

    if (nanoseconds)
        return duration(value * (double)nanoseconds);
    if (strcmp(unit, "bytes") == 0)
        return in_steps(value, 1024, sizes, ARRAY_LEN(sizes));
    if (fabs(value) >= 1e6)
        return in_steps(value, 1000, prefixes, ARRAY_LEN(prefixes));
    if (fabs(value) >= 99.95 || value == 0)
        return human_count(llround(value));
    snprintf(out.text, sizeof out.text, fabs(value) >= 1 ? "%#.3g" : "%#.2g", value);
    return out;
}

struct human human_weight(struct decimal weight, const char *unit)
{
    double value = (double)weight.digits / (double)decimal_power(weight.scale);

    if (human_names_unit(unit))
        return human_real(value, unit);
    if (weight.scale > 3 && fabs(value) >= 1) {
        decimal_at_scale(weight, 3, &weight.digits);
        weight.scale = 3;
    }
    return grouped(weight);
}

struct human human_change(struct decimal change, const char *unit)
{
    struct human out;

    snprintf(out.text, sizeof out.text, "%s%.46s", change.digits > 0 ? "+" : "",
             human_weight(change, unit).text);
    return out;
}

struct human human_date(uint64_t nanoseconds)
{
    time_t seconds = (time_t)(nanoseconds / 1000000000);
    struct human out = {{0}};
    struct tm parts;

    if (gmtime_r(&seconds, &parts))
        strftime(out.text, sizeof out.text, "%F %T UTC", &parts);
    return out;
}
