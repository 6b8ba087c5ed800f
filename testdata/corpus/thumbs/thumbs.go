package thumbs

import "context"

func stage(ctx context.Context, in <-chan []byte, work func([]byte) []byte) <-chan []byte {
	out := make(chan []byte, 4)
	go func() {
		defer close(out)
		for image := range in {
			select {
			case out <- work(image):
			case <-ctx.Done():
				return
			}
		}
	}()
	return out
}

func crop(image []byte) []byte { return image[:len(image)-16] }

func sharpen(image []byte) []byte {
	for range 12 {
		for i := 1; i < len(image); i++ {
			image[i] = image[i]*3 - image[i-1]
		}
	}
	return image
}

func tag(image []byte) []byte {
	image[0] = 1
	return image
}

// Process runs images through the stages, and counts the results.
func Process(ctx context.Context, images [][]byte) (n int) {
	source := make(chan []byte)
	go func() {
		defer close(source)
		for _, image := range images {
			source <- image
		}
	}()
	for range stage(ctx, stage(ctx, stage(ctx, source, crop), sharpen), tag) {
		n++
	}
	return n
}
