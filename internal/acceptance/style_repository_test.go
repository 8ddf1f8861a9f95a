package acceptance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
	"github.com/cachecheck/cachecheck/strategies"
)

// A decorator over a repository interface, with JSON values and structured logs.

type user struct {
	ID    string            `json:"id"`
	Name  string            `json:"name"`
	Links map[string]string `json:"links"`
}

type userRepository interface {
	FindByID(ctx context.Context, id string) (*user, error)
	Save(ctx context.Context, u *user) error
}

var (
	errNoUser = errors.New("no such user")
	userTTL   = 10 * time.Minute
	userLog   = slog.Default().With("component", "users")
)

type cachedUsers struct {
	next   userRepository
	client redis.UniversalClient
}

func (r *cachedUsers) FindByID(ctx context.Context, id string) (*user, error) {
	key := fmt.Sprintf("user:%s", id)
	data, err := r.client.Get(ctx, key).Bytes()
	if err == nil {
		var u user
		if err := json.Unmarshal(data, &u); err == nil {
			return &u, nil
		}
	} else if !errors.Is(err, redis.Nil) {
		userLog.WarnContext(ctx, "cache read failed", "error", err)
	}
	u, err := r.next.FindByID(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("find user %s: %w", id, err)
	}
	if data, err := json.Marshal(u); err == nil {
		r.client.Set(ctx, key, data, userTTL)
	}
	return u, nil
}

func (r *cachedUsers) Save(ctx context.Context, u *user) error {
	if err := r.next.Save(ctx, u); err != nil {
		return err
	}
	return r.client.Del(ctx, "user:"+u.ID).Err()
}

type userTable struct{ strategies.Source }

func (t userTable) FindByID(ctx context.Context, id string) (*user, error) {
	row, err := t.Load(ctx, id)
	if errors.Is(err, strategies.ErrNotFound) {
		return nil, errNoUser
	}
	return &user{ID: id, Name: row.Value, Links: map[string]string{"self": "/" + id, "up": "/"}}, err
}

func (t userTable) Save(ctx context.Context, u *user) error {
	_, err := t.Store(ctx, u.ID, u.Name)
	return err
}

type userAdapter struct{ userRepository }

func (a userAdapter) Get(ctx context.Context, key string) (string, error) {
	u, err := a.FindByID(ctx, key)
	if errors.Is(err, errNoUser) {
		return "", strategies.ErrNotFound
	} else if err != nil {
		return "", err
	}
	return u.Name, nil
}

func (a userAdapter) Put(ctx context.Context, key, value string) error {
	return a.Save(ctx, &user{ID: key, Name: value})
}

func newUsers(env strategies.Env) strategies.Strategy {
	return userAdapter{&cachedUsers{next: userTable{env.Source}, client: env.Redis}}
}

func TestStyleRepository(t *testing.T) {
	t.Parallel()
	expect(t, newUsers,
		breaks(races.UpdateThenDelete(), properties.Converges()),
		holds(races.InsertAfterMiss(), properties.Converges()), // absence is never cached
		holds(races.UpdateThenDelete(), properties.KeysExpire()),
		breaks(races.RedisOutage(), properties.BoundedLoads(3)),
		breaks(races.WriterCrash(), properties.Converges()))
}
