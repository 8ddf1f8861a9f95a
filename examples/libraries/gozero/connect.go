package gozero

import (
	"context"
	"net"

	"github.com/zeromicro/go-zero/core/stores/redis"

	"github.com/cachecheck/cachecheck/strategies"
)

// connect returns a go-zero client whose commands go to env.Redis.
//
// go-zero takes no client and no dialer. It keeps one client per address for the whole process, so
// each instance needs the fresh host that env.Redis has. That client starts to dial before hooks
// are added, so the port is out of range: such a dial fails before it opens a socket.
func connect(env strategies.Env) *redis.Redis {
	host, _, _ := net.SplitHostPort(env.Redis.Options().Addr)
	config := redis.RedisConf{Host: net.JoinHostPort(host, "65536"), Type: redis.NodeType, NonBlock: true}
	return redis.MustNewRedis(config, redis.WithHook(forward{env}))
}

type forward struct{ env strategies.Env }

func (f forward) DialHook(redis.DialHook) redis.DialHook { return f.env.Dialer }

// ProcessHook drops go-zero's retries of a failed DEL, the only commands whose context cannot end.
// They come from a process-wide timer that runs in real time, outside any schedule.
func (f forward) ProcessHook(redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if ctx.Done() == nil {
			return nil
		}
		return f.env.Redis.Process(ctx, cmd)
	}
}

// ProcessPipelineHook leaves pipelines, which the cache never sends, to the dialer's connections.
func (forward) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}
