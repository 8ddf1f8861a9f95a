package strategies

import (
	"cmp"
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// What claimScript answers.
const (
	claimHit     = "hit"     // the row is cached, and follows
	claimWriting = "writing" // a write is announced
	claimTaken   = "taken"   // another reader holds the lease
	claimWon     = "won"
)

var claimScript = redis.NewScript(`-- claim
local value, lease, writers = KEYS[1], KEYS[2], KEYS[3]
local cached = redis.call('GET', value)
if cached then return {'hit', cached} end
if redis.call('EXISTS', writers) == 1 then return {'writing'} end
if redis.call('EXISTS', lease) == 1 then return {'taken'} end
redis.call('SET', lease, ARGV[1], 'PX', ARGV[2])
return {'won'}`)

var fillScript = redis.NewScript(`-- fill
local value, lease = KEYS[1], KEYS[2]
if redis.call('GET', lease) ~= ARGV[1] then return 0 end
redis.call('SET', value, ARGV[2], 'PX', ARGV[3])
redis.call('DEL', lease)
return 1`)

// takeoverTime is how long followers wait beyond the lease: enough for one of them to replace a
// dead leader, and for the rest to look once more.
const takeoverTime = 950 * time.Millisecond

func (k key) fencedKeys() []string { return []string{k.cached, k.lock(), k.writers()} }

// leasedLoad is the miss path of [Fenced].
type leasedLoad struct{}

func (f leasedLoad) onMiss(ctx context.Context, c *cache, k key) (entry, error) {
	looks := c.polling
	looks.atOnce, looks.total = 1, cmp.Or(looks.total, c.lockTTL+takeoverTime)
	lease := lock{name: k.lock(), token: c.newToken()}
	var last claim
	var behindWriter time.Duration
	var contended bool
	for d := range looks.sleeps() {
		err := c.sleep(ctx, d)
		if err != nil {
			return entry{}, err
		}
		if last.answer == claimWriting {
			behindWriter += d
		}
		last, err = f.claim(ctx, c, k, &lease)
		switch {
		case err != nil || last.answer == claimHit:
			return last.row, err
		case last.answer == claimWon:
			return f.lead(ctx, c, k, lease)
		case last.answer == claimWriting && behindWriter >= c.writeWait:
			return c.load(ctx, k)
		case last.answer == claimTaken && !contended:
			contended = true
			c.observe(LeaseContended, 0)
		}
	}
	if last.answer == claimWriting {
		return c.load(ctx, k)
	}
	c.observe(FollowerTimeout, 0)
	return entry{}, cmp.Or(last.failure, ErrBusy)
}

// claim is the outcome of one try for the lease. Without an answer, it is worth another.
type claim struct {
	answer  string
	row     entry // with claimHit
	failure error // why there is no answer, if Redis is the cause
}

// claim sends claimScript at most once for each token that may win. If go-redis sent it again, the
// first copy could land late, revive a lease that a write had destroyed, and let an old row in.
func (leasedLoad) claim(ctx context.Context, c *cache, k key, lease *lock) (claim, error) {
	reply, err := claimScript.Run(ctx, unretried{c.redis}, k.fencedKeys(), lease.token, c.lockTTL.Milliseconds()).StringSlice()
	if err != nil {
		// It may have run, so free the lease; and it may yet run, so never use this token again.
		releaseErr := lease.release(ctx, c)
		lease.token = c.newToken()
		return claim{failure: fromRedis(ctx, err)}, cmp.Or(ctx.Err(), releaseErr)
	}
	if reply[0] != claimHit {
		return claim{answer: reply[0]}, nil
	}
	row, found, err := c.accept(ctx, k, reply[1])
	if !found {
		return claim{}, err
	}
	return claim{answer: claimHit, row: row}, nil
}

// lead loads the row and gives up the lease. Once the row is loaded, Redis cannot fail the read.
func (leasedLoad) lead(ctx context.Context, c *cache, k key, lease lock) (entry, error) {
	c.observe(LeaseWon, 0)
	e, err := c.load(ctx, k)
	ctx = context.WithoutCancel(ctx) // followers are waiting
	if err == nil && c.cacheable(e) {
		text, ttl := c.pack(e)
		if fillScript.Run(ctx, c.redis, []string{k.cached, lease.name}, lease.token, text, ttl.Milliseconds()).Err() == nil {
			return e, nil
		}
	}
	_ = lease.release(ctx, c) // or else it expires
	return e, err
}
