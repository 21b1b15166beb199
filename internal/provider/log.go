package provider

import (
	"context"
	"log/slog"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// LogHandler passes what the domain packages log through slog on to Terraform's log.
type LogHandler struct{}

// Enabled implements slog.Handler.
func (LogHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

// Handle implements slog.Handler.
func (LogHandler) Handle(ctx context.Context, record slog.Record) error {
	fields := map[string]any{}
	for attribute := range record.Attrs {
		fields[attribute.Key] = attribute.Value.Any()
	}
	tflog.Info(ctx, record.Message, fields)
	return nil
}

// WithAttrs implements slog.Handler. Terraform's context names the resource already.
func (h LogHandler) WithAttrs([]slog.Attr) slog.Handler { return h }

// WithGroup implements slog.Handler.
func (h LogHandler) WithGroup(string) slog.Handler { return h }
