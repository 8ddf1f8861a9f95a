/*
 * The token-lock strategy under the slow-load race, for Spin: R readers of a cold key, each on its own
 * instance, and lock-ownership. One step is one Redis command or source call.
 *
 *   spin -DR=4 -a slow.pml && gcc -O2 -DSAFETY -o pan pan.c && ./pan -m10000 -w24
 *
 * With -DBROKEN it is the mutex strategy, which releases with a plain DEL, and Spin must report a
 * reader that deletes another's lock. The value's TTL, the call deadline and the probes are left out.
 */
#define WINDOW 7000
#define LOAD_TIME 6000
#define LOCK_TTL 5000
#ifdef BROKEN
#define POLL 100
#define RELEASES lock != 0
#else
#define POLL 50
#define RELEASES lock == _pid + 1
#endif

#include "time.pml"

active [R] proctype reader() {
  short patience;
end: /* a reader may never arrive */
  atomic { window != CLOSED -> if :: cached -> goto done :: else -> working++ fi };
  atomic {
    if
    :: lock == 0 -> lock = _pid + 1; lockLife = LOCK_TTL + 1 /* a key outlives its TTL by 1 ms */
    :: else -> patience = 10 * POLL; SLEEP; goto follow
    fi
  };
  atomic { WAIT(LOAD_TIME) }; /* a load may end at any step up to its deadline */
  atomic { WAKE; cached = true };
  atomic { if :: RELEASES -> assert(lock == _pid + 1); lock = 0; lockLife = 0 :: else fi; RETURN };
follow:
  atomic { timer[_pid] == 0 -> if :: cached -> RETURN :: !cached && patience > 0 -> SLEEP; goto follow :: else fi };
  atomic { WAIT(LOAD_TIME) };
  atomic { WAKE; RETURN };
done:
  skip
}

TICK
