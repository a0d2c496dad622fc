#include "tui/intake.h"

#include "base/clock.h"

enum { STILL_MS = 700, GLANCE_MS = 200 };

void intake_switch(struct intake *intake, struct feed *feed)
{
    feed_free(intake->feed);
    profile_free(intake->waiting);
    *intake = (struct intake){.feed = feed};
}

void intake_hold(struct intake *intake, bool asks_for_more)
{
    intake->was_offered = false;
    intake->still_until = asks_for_more ? 0 : clock_ms() + STILL_MS;
}

bool intake_listen(struct intake *intake, struct explorer *x)
{
    struct feed_news news = {0};

    if (intake->feed)
        feed_take(intake->feed, &news);
    if (news.total && news.total == x->profile->bytes_in_all)
        x->percent_read = (int)(100 * (double)news.done / (double)news.total);
    if (news.profile || news.has_ended) {
        profile_free(intake->waiting);
        intake->waiting = news.profile;
        intake->was_offered = false;
    }
    if (!news.has_ended)
        return false;
    feed_free(intake->feed);
    intake->feed = NULL;
    if (!news.profile) {
        intake->failure = news.error;
        x->is_cut_off = true;
        explorer_complain(x, "%s", news.error.text);
    }
    return true;
}

int intake_delay(const struct intake *intake, const struct explorer *x)
{
    if (!intake->waiting || intake->was_offered || !explorer_may_grow(x))
        return -1;
    return (int)MAX(intake->still_until - clock_ms(), 0);
}

int intake_patience(const struct intake *intake, const struct explorer *x)
{
    int delay = intake_delay(intake, x);

    return delay < 0 && intake->feed && x->profile->bytes_in_all ? GLANCE_MS : delay;
}

bool intake_offer(struct intake *intake, struct explorer *x)
{
    intake->was_offered = true;
    if (explorer_grow(x, intake->waiting))
        intake->waiting = NULL;
    return !intake->waiting;
}
