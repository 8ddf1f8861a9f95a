/*
 * The versioned strategy within the bounds of lost-lock, with no fault, for Spin: R readers and
 * W writers, each on its own instance. One step is one Redis command or source call.
 *
 *   spin -DR=6 -DW=1 -a versioned.pml && gcc -O2 -DSAFETY -o pan pan.c && ./pan -m10000 -w24
 *
 * With -DBROKEN it is the naive strategy, which has no counter, and Spin must report a stale read.
 */
#define MISS 255

/* Checks no-stale-after-write, then clears the locals so that finished readers look alike. */
#define RETURN assert(value >= floor); value = 0; floor = 0; goto done

byte cached = MISS, counter; /* Redis */
byte row;                    /* the source */
byte acked;                  /* the newest row whose write has returned */

active [R] proctype reader() {
  byte floor, value, seen;
  atomic { floor = acked; if :: cached != MISS -> value = cached; RETURN :: else fi };
#ifndef BROKEN
  seen = counter;
#endif
  value = row;
  atomic { if :: counter == seen -> cached = value :: else fi; seen = 0; RETURN };
done:
  skip
}

active [W] proctype writer() {
  byte mine;
  d_step { row++; mine = row };
#ifndef BROKEN
  counter++;
#endif
  d_step { cached = MISS; if :: mine > acked -> acked = mine :: else fi; mine = 0 }
}
