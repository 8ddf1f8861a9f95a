package keyspace

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cachecheck/cachecheck/internal/resp"
)

func hasOption(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(names, strings.ToUpper(arg)) })
}

func (e *execution) set(c call) resp.Value {
	options := c.args[len(c.required):]
	if hasOption(options, "IFEQ", "IFNE", "IFDEQ", "IFDNE") {
		refuse("SET IFEQ")
	}
	e.ReadsClock = e.ReadsClock || hasOption(options, "EXAT", "PXAT")
	return e.forward(c)
}

func (e *execution) expire(c call) resp.Value {
	e.ReadsTTL = e.ReadsTTL || hasOption(c.args[2:], "GT", "LT")
	return e.forward(c)
}

func (e *execution) scan(c call) resp.Value {
	e.Scanned = true
	for _, entry := range e.State.Entries {
		e.touch(entry.Key)
	}
	return e.forward(c)
}

func (e *execution) time(call) resp.Value {
	now := e.request.Now
	return resp.Strings(strconv.FormatInt(now.Unix(), 10), strconv.Itoa(now.Nanosecond()/1000))
}

func (e *execution) publish(c call) resp.Value {
	channel := c.args[0]
	e.Published = append(e.Published, Message{channel, c.args[1]})
	var receivers int64
	for _, s := range e.request.Subscribers {
		if s.Pattern && Match(s.Channel, channel) || !s.Pattern && s.Channel == channel {
			receivers++
		}
	}
	return integer(receivers)
}
