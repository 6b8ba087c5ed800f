package mechanisms

import "log/slog"

func admit(logger *slog.Logger, id int) bool {
	logger.Info("admitted", "id", id, "queue", "default") // want logging: Log less on this path
	return id%2 == 0
}
