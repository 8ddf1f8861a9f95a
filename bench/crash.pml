/*
 * The lease strategy under the leader-crash race, for Spin: R readers of a cold key, each on its own
 * instance, C crashes, and bounded-loads=C+1. One step is one Redis command or source call.
 *
 *   spin -DR=4 -DC=2 -a crash.pml && gcc -O2 -DSAFETY -o pan pan.c && ./pan -m10000 -w24
 *
 * With -DBROKEN it is the redis-lock strategy, whose followers load when their polls run out, and
 * Spin must report a load too many, if R is at least C+2.
 *
 * Left out, since they cannot change the verdict: the value's TTL and the call deadline, which outlast
 * every call, and the probes, whose loads do not count.
 */
#define WINDOW 7000
#define LOAD_TIME 50
#ifdef BROKEN
#define LOCK_TTL 2000
#define POLL 10
#define PATIENCE 2000
#else
#define LOCK_TTL 5000
#define POLL 20
#define PATIENCE 350
#endif

#include "time.pml"

byte loads, crashes;

/* The instance may crash in place of any step. */
#define STEP(body) if :: atomic { body } :: atomic { crashes < C -> crashes++; WAKE; RETURN } fi

/* A load may end at any step up to its deadline, and the fill follows at once. */
#define LOAD loads++; assert(loads <= C + 1); WAIT(LOAD_TIME)
#define FILL WAKE; cached = true

active [R] proctype reader() {
  short patience;
end: /* a reader may never arrive */
  atomic { window != CLOSED -> if :: cached -> goto done :: else -> working++ fi };
  STEP(if
       :: lock == 0 -> lock = _pid + 1; lockLife = LOCK_TTL + 1 /* a key outlives its TTL by 1 ms */
       :: else -> patience = PATIENCE; SLEEP; goto follow
       fi);
  STEP(if :: cached -> goto unlock :: else fi);
  STEP(LOAD);
  STEP(FILL);
unlock:
  STEP(if :: lock == _pid + 1 -> lock = 0; lockLife = 0 :: else fi; RETURN);
follow:
#ifdef BROKEN
  STEP(timer[_pid] == 0 -> if :: cached -> RETURN :: !cached && patience > 0 -> SLEEP; goto follow :: else fi);
  STEP(LOAD);
  STEP(FILL; RETURN);
#else
  STEP(timer[_pid] == 0 -> if :: !cached && patience > 0 -> SLEEP; goto follow :: else -> RETURN fi);
#endif
done:
  skip
}

TICK
