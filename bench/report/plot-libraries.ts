/** The build replaces this file with a bundle, so the package does not depend on what it names. */
export { axisX, axisY, barX, dot, gridX, gridY, line, plot, ruleX, ruleY, text } from '@observablehq/plot';
export { parseHTML } from 'linkedom';
