#include "model/predictor.h"

enum {
	MOST_VOTES = 4,    /* also how well a habit can be taken to hold, just after it is broken */
	STEADY_VOTES = 64, /* more than the counters have between them */
};

static uint8_t habit_of(bool way, int held)
{
	return (uint8_t)(2 * held + way);
}

void predictor_start(struct predictor *predictor)
{
	for (int habit = 0; habit < (int)COUNT_OF(predictor->rules); habit++) {
		struct habit_rule *rule = &predictor->rules[habit];
		int held = habit / 2,
		    votes = habit >= STEADY ? STEADY_VOTES : MIN(held, MOST_VOTES);
		bool way = habit % 2;

		rule->next[way] = habit_of(way, MIN(held + 1, STEADY / 2));
		rule->next[!way] =
			held ? habit_of(way, MIN(held - 1, MOST_VOTES)) : habit_of(!way, 0);
		rule->vote = (int8_t)(way ? votes + 1 : -votes);
	}
}
