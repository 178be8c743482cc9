// One embedded image: a frame of the baseline, of this run, or of their difference.

let pixelContext;

async function decodeImage(url) {
  const image = new Image();
  image.src = url;
  await image.decode();
  return image;
}

export class Layer {
  /** Decodes `{ url, crop_url }`. A lossy `url` may come with an exact crop at `crop`. */
  static async decode({ url, crop_url }, { is_lossy, crop }) {
    const images = [url, crop_url].filter(Boolean).map(decodeImage);
    const [image, cropImage] = await Promise.all(images);
    return Object.assign(new Layer(), { image, cropImage, crop, isLossy: is_lossy });
  }

  draw(context, viewport) {
    viewport.drawImage(context, this.image);
    if (this.cropImage) viewport.drawImage(context, this.cropImage, this.crop);
  }

  /** The RGBA levels of the pixel `[x, y]`, or null where the page has no exact copy of it. */
  readPixel([x, y]) {
    const [image, left, top] = this.cropImage ? [this.cropImage, ...this.crop] : [this.image, 0, 0];
    const [column, row] = [x - left, y - top];
    const isInside = column >= 0 && row >= 0 && column < image.width && row < image.height;
    if (!isInside || (this.isLossy && !this.cropImage)) return null;
    pixelContext ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    pixelContext.clearRect(0, 0, 1, 1);
    pixelContext.drawImage(image, column, row, 1, 1, 0, 0, 1, 1);
    return [...pixelContext.getImageData(0, 0, 1, 1).data];
  }
}
