// The distance matrix, in hundredths: block means, and exact values in a band along the diagonal.
import { decodeBase64, loadSection } from "#report/model/payload.js";

export function loadDistances() {
  return loadSection("distances", (section) => ({
    ...section,
    blockMeans: decodeBase64(section.blockMeans),
    band: decodeBase64(section.band),
  }));
}

/** Test whether all distances within `rowCount` consecutive rows are stored exactly. */
export function hasExactDistances(distances, rowCount) {
  return distances.blockSize === 1 || rowCount <= distances.bandWidth;
}

/** Look up a distance. `isExact` is `hasExactDistances` for a range that contains both rows. */
export function getDistance(distances, firstRow, secondRow, isExact) {
  const { blockSize, blockMeans, bandWidth, band } = distances;
  if (isExact && blockSize > 1) {
    return band[Math.min(firstRow, secondRow) * bandWidth + Math.abs(firstRow - secondRow)] / 100;
  }
  const blockCount = Math.sqrt(blockMeans.length);
  const firstBlock = Math.floor(firstRow / blockSize);
  const secondBlock = Math.floor(secondRow / blockSize);
  return blockMeans[firstBlock * blockCount + secondBlock] / 100;
}
