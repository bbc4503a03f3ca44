package main

import (
	"fmt"
	"reflect"

	"github.com/alecthomas/kong"
)

// exactStrings keeps every byte of an argument. Kong's own mapper goes by way
// of JSON, which spoils a path that is not UTF-8.
var exactStrings = kong.KindMapper(reflect.String, kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err == nil {
		target.SetString(fmt.Sprint(token.Value))
	}
	return err
}))
