// What _ext/playground.py wrote into the page, and the values that the sliders offer.

export const root = document.querySelector(".playground");
export const { edge, mostPoints, kernels, problems, scenes } = JSON.parse(root.dataset.settings);

function ladder(least, most) {
  const values = [-2, -1, 0, 1, 2, 3].flatMap((power) =>
    [1, 1.5, 2, 3, 5, 7].map((digits) => Number(`${digits}e${power}`)),
  );
  return values.filter((value) => least <= value && value <= most);
}

export const GAMMAS = ladder(0.05, 20);
export const CS = ladder(0.01, 1000);
export const SIZES = [10, 20, 40, 60, 80, 100, mostPoints];
export const SEEDS = 100_000;
