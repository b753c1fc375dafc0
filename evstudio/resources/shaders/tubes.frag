#version 120

varying vec3 tint;
varying float slant;

void main() {
    float rim = 1.0 - abs(slant);
    gl_FragColor = vec4(tint, 1.0) * (0.09 + 0.3 * rim * rim);
}
