#include "model/predictor.h"

enum {
	MOST_VOTES = 4, /* also how well a habit can be taken to hold, just after it is broken */
};

#define HABIT(way, held) (2 * (held) + (way))
#define KEPT(way, held) HABIT(way, MIN((held) + 1, STEADY / 2))
#define BROKEN(way, held) ((held) ? HABIT(way, MIN((held)-1, MOST_VOTES)) : HABIT(!(way), 0))
#define RULES(held)                                                                        \
	[HABIT(0, held)] = { { KEPT(0, held), BROKEN(0, held) }, -MIN(held, MOST_VOTES) }, \
		  [HABIT(1, held)] = { { BROKEN(1, held), KEPT(1, held) },                 \
				       MIN(held, MOST_VOTES) + 1 }
#define FOUR_RULES(held) RULES(held), RULES((held) + 1), RULES((held) + 2), RULES((held) + 3)

const struct habit_rule habit_rules[STEADY + 2] = {
	FOUR_RULES(0),  FOUR_RULES(4),  FOUR_RULES(8),  FOUR_RULES(12),
	FOUR_RULES(16), FOUR_RULES(20), FOUR_RULES(24), FOUR_RULES(28),
};
