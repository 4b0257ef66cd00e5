package result

import (
	"bytes"
	"encoding/json"
	"errors"
)

// Named is a JSON object that keeps its order, which is the order of the user's file.
type Named[T any] []Entry[T]

// An Entry is a name and its value.
type Entry[T any] struct {
	Name  string
	Value T
}

// Add appends an entry.
func (n *Named[T]) Add(name string, value T) { *n = append(*n, Entry[T]{name, value}) }

// Get returns the value of a name.
func (n Named[T]) Get(name string) (value T, ok bool) {
	for _, entry := range n {
		if entry.Name == name {
			return entry.Value, true
		}
	}
	return value, false
}

// MarshalJSON writes the entries in order.
func (n Named[T]) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, entry := range n {
		name, _ := json.Marshal(entry.Name) // A string always encodes.
		value, err := json.Marshal(entry.Value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(append(text, name...), ':'), value...)
	}
	return append(text, '}'), nil
}

// UnmarshalJSON reads the entries in order.
func (n *Named[T]) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return errors.New("expected a JSON object")
	}
	*n = nil
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		var value T
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		name, _ := key.(string) // The decoder has refused any other key.
		n.Add(name, value)
	}
	return nil
}
