package model

import (
	"encoding/json"
	"unicode/utf8"
)

// Text is any bytes from the code under test. In JSON it is a string, or {"base64": "..."} if it
// is not UTF-8.
type Text string

type binaryText struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON keeps every byte.
func (t Text) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(binaryText{[]byte(t)})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (t *Text) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(t))
	}
	var binary binaryText
	err := json.Unmarshal(data, &binary)
	*t = Text(binary.Base64)
	return err
}

// Convert changes a slice of strings to one of [Text], or back.
func Convert[To, From ~string](words []From) []To {
	converted := make([]To, len(words))
	for i, word := range words {
		converted[i] = To(word)
	}
	return converted
}
