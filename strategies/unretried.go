package strategies

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// unretried runs scripts without go-redis's retries.
type unretried struct{ *redis.Client }

func (u unretried) Eval(ctx context.Context, script string, keys []string, args ...any) *redis.Cmd {
	return u.send(ctx, "eval", script, keys, args)
}

func (u unretried) EvalSha(ctx context.Context, sha string, keys []string, args ...any) *redis.Cmd {
	return u.send(ctx, "evalsha", sha, keys, args)
}

func (u unretried) send(ctx context.Context, name, script string, keys []string, args []any) *redis.Cmd {
	words := []any{name, script, len(keys)}
	for _, k := range keys {
		words = append(words, k)
	}
	cmd := redis.NewCmd(ctx, append(words, args...)...)
	cmd.SetErr(u.Process(ctx, unretriedCmd{cmd}))
	return cmd
}

type unretriedCmd struct{ *redis.Cmd }

func (unretriedCmd) NoRetry() bool { return true }
