package instance

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cachecheck/cachecheck/internal/keyspace"
	"github.com/cachecheck/cachecheck/internal/resp"
)

func (c *conn) push(words ...string) { c.reply(resp.Strings(words...).Encode()) }

func (c *conn) confirm(command, channel string) {
	v := resp.Strings(strings.ToLower(command), channel)
	v.Items = append(v.Items, resp.Value{Kind: resp.Integer, Text: strconv.Itoa(len(c.subscriptions))})
	c.reply(v.Encode())
}

func (c *conn) subscribe(words []string) {
	for _, channel := range words[1:] {
		sub := keyspace.Subscription{Channel: channel, Pattern: words[0] == "PSUBSCRIBE"}
		if !slices.Contains(c.subscriptions, sub) {
			c.subscriptions = append(c.subscriptions, sub)
		}
		c.confirm(words[0], channel)
	}
}

func (c *conn) unsubscribe(words []string) {
	pattern := words[0] == "PUNSUBSCRIBE"
	channels := words[1:]
	if len(channels) == 0 {
		for _, sub := range c.subscriptions {
			if sub.Pattern == pattern {
				channels = append(channels, sub.Channel)
			}
		}
	}
	for _, channel := range channels {
		c.subscriptions = slices.DeleteFunc(c.subscriptions, func(sub keyspace.Subscription) bool {
			return sub == keyspace.Subscription{Channel: channel, Pattern: pattern}
		})
		c.confirm(words[0], channel)
	}
}

// Hears reports whether a message on the channel reaches the subscription.
func Hears(sub keyspace.Subscription, channel string) bool {
	if sub.Pattern {
		return keyspace.Match(sub.Channel, channel)
	}
	return sub.Channel == channel
}

func (s *session) notify(p Payload) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range slices.Clone(s.conns) {
		for _, sub := range c.subscriptions {
			switch {
			case p.Kind == Disconnect:
				c.sever(io.EOF)
			case !Hears(sub, p.Key):
			case sub.Pattern:
				c.push("pmessage", sub.Channel, p.Key, p.Data)
			default:
				c.push("message", p.Key, p.Data)
			}
		}
	}
}
