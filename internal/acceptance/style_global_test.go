package acceptance

import (
	"context"
	"log"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
	"github.com/cachecheck/cachecheck/strategies"
)

// A tutorial's package: everything is a package-level variable, and nothing takes a context.

var (
	articleCtx   = context.Background()
	articleRedis *redis.Client
	articleDB    strategies.Source
	articleGroup singleflight.Group
)

func getArticle(id string) (string, error) {
	body, err, shared := articleGroup.Do(id, func() (any, error) {
		if cached, err := articleRedis.Get(articleCtx, "article:"+id).Result(); err == nil {
			return cached, nil
		}
		log.Println("cache miss:", id)
		row, err := articleDB.Load(articleCtx, id)
		if err == nil {
			articleRedis.Set(articleCtx, "article:"+id, row.Value, 5*time.Minute)
		}
		return row.Value, err
	})
	log.Printf("article %s, shared: %v", id, shared)
	return body.(string), err
}

func updateArticle(id, body string) error {
	if _, err := articleDB.Store(articleCtx, id, body); err != nil {
		return err
	}
	return articleRedis.Del(articleCtx, "article:"+id).Err()
}

type articles struct{}

func (articles) Get(_ context.Context, key string) (string, error) { return getArticle(key) }
func (articles) Put(_ context.Context, key, value string) error    { return updateArticle(key, value) }

func newArticles(env strategies.Env) strategies.Strategy {
	articleRedis, articleDB = env.Redis, env.Source
	return articles{}
}

func TestStyleGlobal(t *testing.T) {
	t.Parallel()
	expect(t, newArticles,
		holds(together, properties.BoundedLoads(1)),
		breaks(races.ColdStampede(), properties.BoundedLoads(1)), // each instance has a group of its own
		breaks(cold, properties.Converges()))
}
