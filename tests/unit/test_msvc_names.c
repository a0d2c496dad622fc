/* MSVC's decorated names. */
#include "support.h"

#include "names/msvcname.h"
#include "names/tidy.h"

/* NULL expects no change. */
static void assert_plain(const char *name, const char *expected)
{
    struct buf out = {0};

    assert_int_equal(msvc_demangle(&out, span_of(name)), expected != NULL);
    assert_string_equal(buf_text(&out), expected ? expected : "");
    buf_free(&out);
}

/* No part of a name passes for a whole one. */
static void assert_whole(const char *name, const char *expected)
{
    struct buf cut = {0};

    assert_plain(name, expected);
    for (buf_puts(&cut, name); cut.len > 0;) {
        buf_cut(&cut, cut.len - 1);
        assert_plain(buf_text(&cut), NULL);
    }
    buf_free(&cut);
}

static void functions_of_both_widths(void **state)
{
    (void)state;
    assert_whole("?knead@Dough@oven@@QEAAXHAEBU12@@Z",
                 "oven::Dough::knead(int, oven::Dough const&)");
    assert_whole("?knead@Dough@oven@@QAEXHABU12@@Z", "oven::Dough::knead(int, oven::Dough const&)");
    assert_whole("?weight@Dough@oven@@QEBAMXZ", "oven::Dough::weight() const");
    assert_whole("?fresh@Dough@oven@@SA_NPEBD_K@Z",
                 "oven::Dough::fresh(char const*, unsigned long long)");
    assert_whole("?sc@m@n@@YGXH@Z", "n::m::sc(int)");
    assert_whole("?qs@?$Ops@H@m@n@@CAXZZ", "n::m::Ops<int>::qs(...)");
    assert_whole("?pv@?$Ops@H@m@n@@MEAAXPEAH0@Z", "n::m::Ops<int>::pv(int*, int*)");
    assert_whole("?set_terminate@@YAP6AXXZP6AXXZ@Z", "set_terminate(void (*)())");
    assert_whole("?sink@@3HC", "sink");
}

static void special_members_and_operators(void **state)
{
    (void)state;
    assert_whole("??0Dough@oven@@QEAA@XZ", "oven::Dough::Dough()");
    assert_whole("??1?$Ops@H@m@n@@QEAA@XZ", "n::m::Ops<int>::~Ops()");
    assert_whole("??$?0H@?$Ops@H@m@n@@QEAA@PEAH0@Z", "n::m::Ops<int>::Ops<int>(int*, int*)");
    assert_whole("??_GC@m@n@@UEAAPEAXI@Z", "n::m::C::~C[deleting](unsigned int)");
    assert_whole("??YDough@oven@@QEAAAEAU01@AEBU01@@Z",
                 "oven::Dough::operator+=(oven::Dough const&)");
    assert_whole("??_U@YAPEAX_K@Z", "operator new[](unsigned long long)");
    assert_whole("??4?$Ops@H@m@n@@QEHAAXH@Z", "n::m::Ops<int>::operator=(int) &&");
    assert_whole("??B?$Ops@H@m@n@@QEBA_NXZ", "n::m::Ops<int>::operator bool() const");
    assert_whole("??$?MUS@m@n@@@?$Ops@H@m@n@@QEAAHPEAUS@12@@Z",
                 "n::m::Ops<int>::operator< <n::m::S>(n::m::S*)");
}

static void what_the_compiler_adds(void **state)
{
    (void)state;
    assert_whole("?a@C@m@n@@W7EAAXXZ", "non-virtual thunk to n::m::C::a()");
    assert_whole("?a@D@m@n@@$4PPPPPPPM@A@EAAXXZ", "virtual thunk to n::m::D::a()");
    assert_whole("??__Ec@m@n@@YAXXZ", "dynamic initializer for n::m::c()");
    assert_whole("??__E?x@?$Box@H@m@n@@2HA@@YAXXZ", "dynamic initializer for n::m::Box<int>::x()");
    assert_whole("?dtor$0@?0??eh@m@n@@YAXPEAUS@12@@Z@4HA", "n::m::eh(n::m::S*)::dtor$0");
}

static void templates_and_their_arguments(void **state)
{
    (void)state;
    assert_whole("?load@?$Tray@UDough@oven@@$0M@@oven@@QEAAXPEAUDough@2@P6AXH@Z@Z",
                 "oven::Tray<oven::Dough, 12>::load(oven::Dough*, void (*)(int))");
    assert_whole("?f@?$Box@U?$Box@H@m@n@@@m@n@@SAXXZ", "n::m::Box<n::m::Box<int> >::f()");
    assert_whole("??$num@$0?4@m@n@@YAXXZ", "n::m::num<-5>()");
    assert_whole("??$val@$MH02@m@n@@YAXXZ", "n::m::val<3>()");
    assert_whole("??$pack@$$V@m@n@@YAXXZ", "n::m::pack<>()");
    assert_whole("??$ptr@$1?g@m@n@@3HA@m@n@@YAXXZ", "n::m::ptr<&n::m::g>()");
}

static void types_wrap_around_their_declarators(void **state)
{
    (void)state;
    assert_whole("?f@?$Box@PEBQEBD@@SAXXZ", "Box<char const* const*>::f()");
    assert_whole("?f@?$Box@$$BY11BE@$$CBH@@SAXXZ", "Box<int const [2][20]>::f()");
    assert_whole("?f@?$Box@AEAY03$$CBH@@SAXXZ", "Box<int const (&) [4]>::f()");
    assert_whole("?f@?$Box@$$A6AHHH@Z@@SAXXZ", "Box<int (int, int)>::f()");
    assert_whole("?f@?$Box@P6AP6AHD@ZH@Z@@SAXXZ", "Box<int (*(*)(int))(char)>::f()");
    assert_whole("?f@?$Box@P6AHX_E@@SAXXZ", "Box<int (*)() noexcept>::f()");
    assert_whole("?f@?$Box@PEQS@@H@@SAXXZ", "Box<int S::*>::f()");
    assert_whole("?f@?$Box@P8S@@EBAHH@Z@@SAXXZ", "Box<int (S::*)(int) const>::f()");
}

static void lambdas_are_in_their_functions(void **state)
{
    (void)state;
    assert_whole("??R<lambda_1>@?0??main@@9@QEBA?A?<auto>@@H@Z",
                 "main::{lambda#1}::operator()(int) const");
    assert_whole("??R<lambda_2>@?0???$all@G@m@n@@YAXXZ@QEBA?A?<auto>@@G@Z",
                 "n::m::all<unsigned short>()::{lambda#2}::operator()(unsigned short) const");
    assert_whole("?<lambda_invoker_cdecl>@<lambda_5388d9f0>@@CA@PEBX@Z",
                 "{lambda#5388d9f0}::{lambda_invoker_cdecl}(void const*)");
}

static void anonymous_namespaces_are_counted_or_not(void **state)
{
    (void)state;
    assert_whole("?foo@?A0xa6a4f20e@@YA?AUX@1@U21@0@Z",
                 "(anonymous namespace)::foo((anonymous namespace)::X, (anonymous namespace)::X)");
    assert_whole("?foo@?A0x69FA3AC2@@YA?AUX@1@U21@0@Z",
                 "(anonymous namespace)::foo((anonymous namespace)::X, (anonymous namespace)::X)");
    assert_whole("?foo@?A0xC9C482F4@@YA?AUX@?A0xC9C482F4@@U1?A0xC9C482F4@@0@Z",
                 "(anonymous namespace)::foo((anonymous namespace)::X, (anonymous namespace)::X)");
    assert_whole("?f@?A0xC67A2469@@YAXUP@q@@U?$V@H@2@@Z",
                 "(anonymous namespace)::f(q::P, q::V<int>)");
    assert_whole("?f@?A0xC67A2469@@YAXUP@q@@U?$V@H@3@@Z",
                 "(anonymous namespace)::f(q::P, q::V<int>)");
    assert_whole("?m@H@?A0xC67A2469@@QEAAXPEAU1?A0xC67A2469@@UP@q@@U?$V@H@3@@Z",
                 "(anonymous namespace)::H::m((anonymous namespace)::H*, q::P, q::V<int>)");
}

static void what_is_not_understood_stays(void **state)
{
    (void)state;
    assert_plain("??", NULL);
    assert_plain("??_7bad_cast@std@@6B@", NULL);
    assert_plain("??@a6a285da2eea70dba6b578022be61d81@", NULL);
    assert_plain("?f@@YAXXZ_2", NULL);
    assert_plain("?f@@YAXL@Z", NULL);
    assert_plain("?f@@YAX0@Z", NULL); /* repeats of nothing */
    assert_plain("?f@1@YAXXZ", NULL);
    assert_plain("??0@QEAA@XZ", NULL);                   /* a constructor of no class */
    assert_plain("?f@?A0xAB@@YAXUP@@UQ@@PAU2@@Z", NULL); /* P or Q, by the version of clang */
}

static void assert_repeated(const char *start, const char *open, const char *middle,
                            const char *close, const char *end, int count, bool is_read)
{
    struct buf name = {0}, out = {0};

    buf_puts(&name, start);
    for (int i = 0; i < count; i++)
        buf_puts(&name, open);
    buf_puts(&name, middle);
    for (int i = 0; i < count; i++)
        buf_puts(&name, close);
    buf_puts(&name, end);
    assert_int_equal(tidy_name(&out, buf_text(&name)), is_read);
    buf_free(&name);
    buf_free(&out);
}

static void depth_and_length_are_bounded(void **state)
{
    (void)state;
    assert_repeated("?f@@YAX", "PA", "H", "", "@Z", 30, true);
    assert_repeated("?f@@YAX", "PA", "H", "", "@Z", 5000, false);
    assert_repeated("", "?f@?1?", "?f@@9", "@9", "", 30, true);
    assert_repeated("", "?f@?1?", "?f@@9", "@9", "", 1000, false);
    /* Each level is four times as long as the one inside it. */
    assert_repeated("?f@@YAX", "U?$A@", "U?$B@H@@", "U1@U1@U1@@@", "@Z", 3, true);
    assert_repeated("?f@@YAX", "U?$A@", "U?$B@H@@", "U1@U1@U1@@@", "@Z", 30, false);
}

static void assert_package(const char *decorated, const char *expected)
{
    struct buf name = {0}, package = {0};

    assert_true(tidy_name(&name, decorated));
    tidy_package(&package, buf_text(&name), "", "app");
    assert_string_equal(buf_text(&package), expected);
    buf_free(&name);
    buf_free(&package);
}

static void the_package_is_the_outermost_scope(void **state)
{
    (void)state;
    assert_package("?knead@Dough@oven@@QEAAXHAEBU12@@Z", "oven");
    assert_package("??_EC@m@n@@W7EAAPEAXI@Z", "n");
    assert_package("??__Ec@m@n@@YAXXZ", "n");
    assert_package("??R<lambda_2>@?0???$all@G@m@n@@YAXXZ@QEBA?A?<auto>@@G@Z", "n");
    assert_package("?sweep@?A0x584492EE@@YAXN@Z", "(anonymous namespace)");
    assert_package("??R<lambda_5388d9f0>@@QEBA@XZ", "app");
    assert_package("?f@@YAXUP@q@@@Z", "app");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_of_both_widths),
        cmocka_unit_test(special_members_and_operators),
        cmocka_unit_test(what_the_compiler_adds),
        cmocka_unit_test(templates_and_their_arguments),
        cmocka_unit_test(types_wrap_around_their_declarators),
        cmocka_unit_test(lambdas_are_in_their_functions),
        cmocka_unit_test(anonymous_namespaces_are_counted_or_not),
        cmocka_unit_test(what_is_not_understood_stays),
        cmocka_unit_test(depth_and_length_are_bounded),
        cmocka_unit_test(the_package_is_the_outermost_scope),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
