/*
 * Virtual time for the timed models, which define R and WINDOW. Times are milliseconds left. Time
 * waits for every command, and then jumps to the next instant: a poll, a load's deadline, the lock's
 * expiry or the end of the arrival window. A model includes this file, and ends with TICK.
 */
#define CLOSED -1
#define MIN(a, b) (a < b -> a : b)

bool cached; /* Redis */
byte lock;
short lockLife;

short window = WINDOW;
short timer[R];         /* until a reader's poll, or its load's deadline */
byte working, waiting;  /* the calls that time waits for, and those that wait for time */

#define WAIT(ms) timer[_pid] = ms; working--; waiting++
#define WAKE if :: timer[_pid] > 0 -> timer[_pid] = 0; waiting--; working++ :: else fi
#define SLEEP WAIT(MIN(POLL, patience)); patience = patience - timer[_pid]
#define RETURN working--; patience = 0; goto done

hidden short jump;
hidden byte i;

inline tick() {
  jump = (window > 0 -> window : WINDOW);
  if :: lockLife > 0 -> jump = MIN(jump, lockLife) :: else fi;
  for (i : 0 .. R - 1) {
    if :: timer[i] > 0 -> jump = MIN(jump, timer[i]) :: else fi
  }
  window = (window > 0 -> window - jump : CLOSED);
  if :: lockLife > 0 -> lockLife = lockLife - jump :: else fi;
  if :: lockLife == 0 -> lock = 0 :: else fi;
  for (i : 0 .. R - 1) {
    if
    :: timer[i] == jump -> timer[i] = 0; waiting--; working++
    :: timer[i] > jump -> timer[i] = timer[i] - jump
    :: else
    fi
  }
  jump = 0
}

/* It comes last, so that the readers have the numbers from 0. */
#define TICK active proctype clock() { end: do :: d_step { working == 0 && (waiting > 0 || window > 0) -> tick() } od }
